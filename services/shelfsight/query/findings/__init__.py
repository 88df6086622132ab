"""What a store should fix: findings that open, update and close by themselves."""
