"""Checking other people's work: claims, saved trees and answers."""
