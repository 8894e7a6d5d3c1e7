import os

# test_sid.py runs these tests inside the Debian sid root.
collect_ignore = [] if "GFXMON_IN_SID" in os.environ else ["sid"]
