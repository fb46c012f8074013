"""Model versions in a folder or on S3. There is no database."""
