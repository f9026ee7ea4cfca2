"""Two error tables side by side."""
