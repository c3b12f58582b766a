// Glass and metal spheres under a soft light. It includes no other file, and has no random part.
#version 3.7;
global_settings { assumed_gamma 1 max_trace_level 10 }
camera { location <0, 6, -11> look_at <0, 0, 0> angle 55 }
light_source { <-10, 14, -8> rgb 1.2 area_light 4 * x, 4 * z, 4, 4 }
sky_sphere { pigment { gradient y color_map { [0 rgb 0.9] [1 rgb <0.2, 0.4, 0.8>] } } }
plane { y, 0 pigment { marble turbulence 0.8 scale 3 } finish { reflection 0.15 } }

#for (Row, -3, 3)
  #for (Column, -4, 4)
    sphere {
      <1.4 * Column, 0.6, 1.4 * Row>, 0.6
      #if (mod(Row + Column, 2) = 0)
        pigment { rgbf <0.9, 0.95, 1, 0.9> } finish { reflection 0.1 specular 0.8 } interior { ior 1.5 }
      #else
        pigment { rgb <0.6 + Row / 10, 0.4, 0.5 + Column / 10> } finish { reflection 0.5 } normal { bumps 0.2 scale 0.2 }
      #end
    }
  #end
#end
