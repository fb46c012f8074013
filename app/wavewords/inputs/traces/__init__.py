"""What every format is read into, and the meaning of its columns and timestamps."""
