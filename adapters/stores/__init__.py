"""The journal's stores."""
