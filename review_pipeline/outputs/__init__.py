"""What people read: the report, messages, evidence packets and exports."""
