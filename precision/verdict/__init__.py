"""The one judge. Checks read tiles and find symptoms, under one policy."""
