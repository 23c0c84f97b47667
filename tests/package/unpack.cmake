# Packs the build folder BUILD with CPack, and unpacks the archive under FOLDER.
cmake_minimum_required(VERSION 3.25...4.4)
file(REMOVE_RECURSE "${FOLDER}")
execute_process(COMMAND "${CPACK}" --config "${BUILD}/CPackConfig.cmake" -B "${FOLDER}/packed" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB archive "${FOLDER}/packed/*.tar.gz")
file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${FOLDER}/unpacked")
