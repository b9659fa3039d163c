"""The workflow's jobs: archives in, one library call, one archive out."""
