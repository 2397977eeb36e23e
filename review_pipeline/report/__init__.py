"""What people read: the report, evidence packets, alerts and exports."""
