"""Results, fixtures and odds from files, and the downloading of those files."""
