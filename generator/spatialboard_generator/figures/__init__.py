"""Plotly figures as plain JSON, which the page loads when one comes into view."""
