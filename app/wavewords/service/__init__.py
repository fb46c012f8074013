"""The operations, written once for HTTP, the pages and the command line."""
