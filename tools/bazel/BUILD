exports_files(["embed.S"])
