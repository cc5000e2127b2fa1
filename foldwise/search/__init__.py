"""What a job does next, round by round."""
