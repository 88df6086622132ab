"""Reading photos and labels, cutting crops and drawing results."""
