//! Runs that meet bad files, kills and full disks.
