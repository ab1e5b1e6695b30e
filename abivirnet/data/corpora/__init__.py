"""What particular data sets need."""
