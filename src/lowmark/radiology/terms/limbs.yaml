findings:
  soft_tissue_gas: {urgency: critical, implies: [subcutaneous_emphysema], forms: [gas + fascia scrotum limb soft_tissue]}
  necrotizing_infection: {urgency: critical, implies: [soft_tissue_gas, inflammation], hints: [soft_tissue_gas], en: [fasciitis, necrotizing fasc*, nec fasc, necrotizing soft tissue infection, necrotizing infection, nsti, fournier, fournier gangrene, gas gangrene], pt: [fasciite, fasceite, fasciite necro*, fasceite necro*, gangrena de fournier, gangrena gasosa]}
  osteomyelitis: {urgency: critical, acute_only: true, hints: [inflammation + bone, erosion + bone, edema + bone], en: [osteomyelitis], pt: [osteomielite], loosely: [osteo]}
  septic_arthritis: {urgency: critical, is_a: inflammation, hints: [inflammation + joint, effusion + joint, fluid + joint, thickening + joint], en: [septic arthritis, septic joint, septic hip, septic knee, septic _ hip, septic _ knee, septic _ shoulder, septic _ joint, septic jt, septic _ _ hip], pt: [artrite septica, pioartrite]}
  compartment_syndrome: {urgency: critical, en: [compartment syndrome], pt: [sindrome compartimental]}
  slipped_epiphysis: {urgency: critical, site: hip, forms: [slip + hip], en: [scfe, sufe, slipped epiphysis, slipped _ epiphysis], pt: [epifisiolise, epifisiolistese]}
  inflicted_injury: {urgency: critical, unsided: true, en: [nonaccidental, non accidental, nai, abuse, abusive, inflicted], pt: [maus tratos, nao acidental], loosely: [nat]}
  metaphyseal_lesion: {is_a: fracture, en: [classic metaphyseal lesion, cml, corner fracture]}
  soft_tissue_hematoma: {urgency: significant, forms: [hemorrhage + soft_tissue joint], en: [hemarthrosis, lipohemarthrosis], pt: [hemartrose]}
  osteonecrosis: {urgency: significant, en: [osteonecrosis, avascular necrosis, avn], pt: [osteonecrose]}
  osteopenia: {urgency: minor, en: [osteopeni*, osteoporo*, demineraliz*]}
