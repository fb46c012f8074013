"""Runs a queued version: in a worker process beside the server, or on Celery."""
