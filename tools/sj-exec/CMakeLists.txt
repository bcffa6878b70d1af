sj_program(sj-exec STATIC SOURCES Main.cpp LINK sjJail)
