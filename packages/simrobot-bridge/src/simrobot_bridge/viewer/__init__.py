"""What the page is sent: the model's geometry, and its state as it changes."""
