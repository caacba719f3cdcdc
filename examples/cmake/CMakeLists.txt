# Firmware that decides with a model compiled to branches. docs/c-and-wasm.md walks through it.
cmake_minimum_required(VERSION 3.20)

set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(offers C)

set(MODEL "" CACHE FILEPATH "The model file from `pairtree train`")
find_program(PAIRTREE pairtree REQUIRED)
add_custom_command(
    OUTPUT model.h
    COMMAND ${PAIRTREE} export ${MODEL} --format c-code -o model.h
    DEPENDS ${MODEL})

set(core -mcpu=cortex-m0 -mthumb)
add_executable(offers main.c startup.c model.h)
target_include_directories(offers PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(offers PRIVATE ${core} -O2 -std=c99 -Wall -Wextra)
target_link_options(offers PRIVATE ${core} -T${CMAKE_CURRENT_SOURCE_DIR}/board.ld -nostartfiles
    --specs=nano.specs --specs=rdimon.specs -Wl,--gc-sections)

add_custom_target(run
    COMMAND qemu-system-arm -M microbit -display none -monitor none -serial none -nic none
        -semihosting-config enable=on,target=native -kernel $<TARGET_FILE:offers>
    DEPENDS offers)
