"""What the pages picture: error maps, close-ups and the film of a swim, as arrays."""
