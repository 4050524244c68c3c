"""MQTT: events in from any private feed, and signals and fair prices out."""
