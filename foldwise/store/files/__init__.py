"""Files that never change, in a folder or on S3."""
