sj_program(sjc SOURCES Main.cpp LINK sjDriver sjSupport)
