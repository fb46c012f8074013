"""Views of sound and vibration that a change of gain leaves as they are, and the words on them."""
