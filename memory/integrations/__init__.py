"""Hooks into agent frameworks. Import the module for the framework that you use."""
