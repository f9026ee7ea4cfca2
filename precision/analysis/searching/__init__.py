"""The frames near a case that make its error worst."""
