module zkpoly

go 1.24
