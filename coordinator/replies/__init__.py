"""Everything that a customer is told, rendered from templates."""
