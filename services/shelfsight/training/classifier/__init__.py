"""Trains a classifier on a folder of classes."""
