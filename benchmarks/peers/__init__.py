"""What a user would run instead, each built from a Network's own weights."""
