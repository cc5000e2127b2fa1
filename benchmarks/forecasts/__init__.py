"""Forecasts beside those of statsforecast and mlforecast, and on many series."""
