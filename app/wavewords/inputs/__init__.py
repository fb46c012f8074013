"""What users send, converted and checked once."""
