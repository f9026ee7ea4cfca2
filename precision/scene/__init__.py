"""Cases, cameras and file readers, as plain data."""
