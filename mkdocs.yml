site_name: spatialboard
