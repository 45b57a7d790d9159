"""From ids and facts to sentences."""
