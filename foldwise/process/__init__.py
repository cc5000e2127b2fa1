"""What a process of the service starts with: its settings, its logs and its imports."""
