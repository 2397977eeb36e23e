"""Reviews that speak of injury, safety, discrimination or legal action."""
