"""What is fitted to held-out predictions: ensemble weights, calibration, thresholds and conformal intervals."""
