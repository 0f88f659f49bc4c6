"""What programs call. The package `recognizer` exports these names."""
