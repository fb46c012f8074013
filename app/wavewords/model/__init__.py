"""A trained model and its file. Nothing here needs a store or a server."""
