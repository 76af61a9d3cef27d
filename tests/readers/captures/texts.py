"""Captures written row by row."""


def rows(head, row, count, tail=""):
    return head + "\n" + "".join(row(n) + "\n" for n in range(count)) + tail


def pulse(n, high, low):
    return high if 20 <= n < 60 else low
