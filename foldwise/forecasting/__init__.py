"""Series as arrays, their backtests, and the methods that forecast them.

A *period* is one tick of the table's frequency, an *origin* is the first period that a forecast may not see, and a
*step* counts the periods from a series' last value to the one that is forecast.
"""
