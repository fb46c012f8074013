"""What the columns of a table mean. All guessing is here: it changes nothing, and gives its reasons."""
