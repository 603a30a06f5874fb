add_subdirectory(babo)
add_subdirectory(blur)
