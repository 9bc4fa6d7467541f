"""The runtime whose physics runs in a browser tab."""
