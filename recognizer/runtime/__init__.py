"""What any long job needs: threads, processes, Dask, atomic files and safe text."""
