"""The worst requests to each route, and what they do to another owner."""
