"""Units of work, their leases, and the broker that wakes workers."""
